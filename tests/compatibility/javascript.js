// The features that scripts use. TypeScript works out what each name refers to.

import ts from "typescript";
import { data, feature, firstKnown, likeliest } from "./support.js";

const OWNERS = [
  ...Object.keys(data.api).map((name) => `api.${name}`),
  ...Object.keys(data.javascript.builtins).map((name) => `javascript.builtins.${name}`),
];
const OPTIONS = { allowJs: true, noEmit: true, target: ts.ScriptTarget.ESNext, module: ts.ModuleKind.ESNext, types: [] };

const membersNamed = (name) => OWNERS.map((owner) => firstKnown(`${owner}.${name}`)).filter(Boolean);

const globalNamed = (name) => firstKnown(`javascript.builtins.${name}`, `api.${name}`, `api.Window.${name}`);

function ownerOf({ parent }) {
  const name = parent.name?.text.replace(/^Readonly|Constructor$|(?<=Iterator)Object$/g, "");
  return name && globalNamed(name);
}

// `sources` maps file names to their text, and the result maps them to their features.
export function scriptFeatures(sources) {
  const host = ts.createCompilerHost(OPTIONS, true);
  const { readFile } = host;
  host.readFile = (name) => sources[name] ?? readFile(name);
  const program = ts.createProgram(Object.keys(sources), OPTIONS, host);
  const checker = program.getTypeChecker();
  const isOurs = (declaration) => declaration.getSourceFile().fileName in sources;
  const declarationsOf = (node) => checker.getSymbolAtLocation(node)?.declarations ?? [];
  const asGlobal = (node) => ts.isIdentifier(node) && !declarationsOf(node).some(isOurs) && globalNamed(node.text);

  const ourNames = new Set();

  function member({ expression, name }) {
    const [declaration] = declarationsOf(name);
    if (declaration && isOurs(declaration)) return undefined;
    const owners = [asGlobal(expression), declaration && ownerOf(declaration)].filter(Boolean);
    const exact = firstKnown(...owners.flatMap((owner) => [`${owner}.${name.text}_static`, `${owner}.${name.text}`]));
    if (exact || declaration) return exact ?? likeliest(membersNamed(name.text));
    // The value's type is unknown, so the name decides. Experimental APIs use many names that our data does too.
    if (ourNames.has(name.text)) return undefined;
    return likeliest(membersNamed(name.text).filter((path) => !feature(path).status?.experimental));
  }

  function pathOf(node) {
    if (ts.isPropertyAccessExpression(node)) return member(node);
    if (ts.isCallExpression(node) && node.expression.getText().endsWith("addEventListener")) {
      return likeliest(membersNamed(`${node.arguments[0].text}_event`));
    }
    return node.parent?.name !== node && node.parent?.propertyName !== node && asGlobal(node);
  }

  const nodesOf = (node) => [node, ...node.getChildren().flatMap(nodesOf)];
  const files = Object.keys(sources).map((name) => program.getSourceFile(name));
  for (const node of files.flatMap(nodesOf)) {
    if (ts.isPropertyAssignment(node) || ts.isShorthandPropertyAssignment(node)) ourNames.add(node.name.text);
  }
  const featuresOf = (file) =>
    nodesOf(file).flatMap((node) => {
      const path = pathOf(node);
      return path ? [{ path, line: file.getLineAndCharacterOfPosition(node.getStart()).line + 1 }] : [];
    });
  return Object.fromEntries(files.map((file) => [file.fileName, featuresOf(file)]));
}
