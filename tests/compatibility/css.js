// The features that a style sheet uses.

import { parse, walk } from "css-tree";
import { below, feature, firstKnown, likeliest } from "./support.js";

const TYPES = [...below("css.types")];
const UNITS = [
  [/^dv/, "viewport_percentage_units_dynamic"],
  [/^lv/, "viewport_percentage_units_large"],
  [/^sv/, "viewport_percentage_units_small"],
  [/^cq/, "container_query_length_units"],
];

// Where a block sets a property twice, a browser that cannot read the second value uses the first.
function declarationFeatures({ property, value }, block) {
  const siblings = block?.children.toArray().filter(({ type }) => type === "Declaration") ?? [];
  const prefixes = siblings.some((each) => each.property === `-webkit-${property}`) ? ["-webkit-"] : [];
  const isSecond = siblings.find((each) => each.property === property)?.value !== value;
  const own = `css.properties.${property}`;
  const found = [{ path: own, prefixes }];
  if (isSecond) return found;
  walk(value, (node) => {
    // MDN does not say which keywords a prefixed property takes.
    if (node.type === "Identifier" && !prefixes.length) found.push({ path: `${own}.${node.name}` });
    if (node.type === "Operator" && node.value === "/" && property === "content") found.push({ path: `${own}.alt_text` });
    if (node.type === "Function") {
      found.push({ path: firstKnown(`${own}.${node.name}`) ?? likeliest(TYPES.filter((path) => path.endsWith(`.${node.name}`))) });
      if (node.children.first?.name === "from") found.push({ path: `css.types.color.${node.name}.relative_syntax` });
    }
    if (node.type === "Dimension") {
      found.push({ path: `css.types.length.${UNITS.find(([start]) => start.test(node.unit))?.[1] ?? node.unit}` });
    }
  });
  return found;
}

export function cssFeatures(source) {
  const found = [];
  const onParseError = (error) => {
    throw error;
  };
  walk(parse(source, { positions: true, parseCustomProperty: true, onParseError }), function (node) {
    const add = (use) => use.path && feature(use.path) && found.push({ ...use, line: node.loc.start.line });
    if (node.type === "Declaration") declarationFeatures(node, this.block).forEach(add);
    if (node.type === "PseudoClassSelector" || node.type === "PseudoElementSelector") add({ path: `css.selectors.${node.name}` });
    if (node.type === "Atrule") add({ path: `css.at-rules.${node.name}` });
    if (node.type === "Feature") add({ path: `css.at-rules.${node.kind}.${node.name}` });
    if (node.type === "FeatureRange") add({ path: "css.at-rules.media.range_syntax" });
    if ((node.type === "Rule" || node.type === "Atrule") && this.rule) add({ path: "css.selectors.nesting" });
  });
  return found;
}
