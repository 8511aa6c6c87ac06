// Requests to the server. Each resolves to {status, body}, where a status of 0 means that no whole answer came.

const TIMEOUT_MS = 10_000;

// crypto.randomUUID is missing on plain HTTP.
export function newKey() {
  return Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) => byte.toString(16).padStart(2, "0")).join("");
}

export async function request(url, options = {}) {
  try {
    const response = await fetch(url, { redirect: "manual", signal: AbortSignal.timeout(TIMEOUT_MS), ...options });
    // A page answers a lapsed sign-in with a redirect.
    if (response.type === "opaqueredirect") return { status: 401, body: {} };
    // Anything but JSON is an error page, or comes from something between here and the server.
    if (!response.headers.get("Content-Type")?.includes("json")) {
      return { status: response.ok ? 0 : response.status, body: {} };
    }
    return { status: response.status, body: await response.json() };
  } catch {
    return { status: 0, body: {} };
  }
}

export const succeeded = ({ status }) => status === 200 || status === 201;

const tableUrl = (code, path) => `/api/v1/tables/${encodeURIComponent(code)}/${path}`;

export function post(code, path, body, { key, csrf }) {
  const headers = { "Content-Type": "application/json", "Idempotency-Key": key, "X-CSRFToken": csrf };
  return request(tableUrl(code, path), { method: "POST", headers, body: JSON.stringify(body) });
}
