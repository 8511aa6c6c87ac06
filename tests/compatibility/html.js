// The features that a template uses, or the markup in a Python file.

import { Parser } from "htmlparser2";
import { firstKnown } from "./support.js";

export function htmlFeatures(source) {
  const markup = source.replace(/{%.*?%}|{{.*?}}|{#.*?#}/g, " ");
  const found = [];
  const parser = new Parser({
    onopentag(tag, attributes) {
      const element = firstKnown(`html.elements.${tag}`, `svg.elements.${tag}`);
      if (!element) return;
      const paths = [element];
      for (const [name, value] of Object.entries(attributes)) {
        const attribute = firstKnown(`${element}.${name}`, `${element.split(".")[0]}.global_attributes.${name}`);
        paths.push(attribute, firstKnown(`${element}.${name}_${value}`, `${attribute}.${value}`));
      }
      const line = markup.slice(0, parser.startIndex).split("\n").length;
      found.push(...paths.filter(Boolean).map((path) => ({ path, line })));
    },
  });
  parser.end(markup);
  return found;
}
