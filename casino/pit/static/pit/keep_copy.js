// Ties the console's saved copy to its link with the server.

import { session } from "./console/session.js";
import { onChange } from "./console/storage.js";
import { noteLink } from "./saved_copy.js";

onChange(() => noteLink(session.link));
