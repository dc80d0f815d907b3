// The JSON keys of each operation's result, read from its type, so that keys which only a rare case gives are there too.
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import ts from "typescript";
import { namesIn, statOf } from "../cli/platform/files.ts";
import type { Operation } from "../cli/platform/operation.ts";

const CLI = resolve(import.meta.dirname ?? ".", "../cli");

function operationFilesIn(folder: string): string[] {
  return namesIn(folder).map((name) => `${folder}/${name}`).flatMap((path) =>
    statOf(path)?.isDirectory ? operationFilesIn(path) : path.endsWith("_operation.ts") ? [path] : []
  );
}

/** Paths such as `results[].label`, and `results[].delivery=queued` for a fixed word. A map's values are under `*`. */
function pathsIn(checker: ts.TypeChecker, type: ts.Type, prefix: string, within: readonly ts.Type[]): string[] {
  if (type.isStringLiteral()) return /^[\w-]+$/.test(type.value) ? [`${prefix}=${type.value}`] : [];
  if (type.isUnion()) return type.types.flatMap((member) => pathsIn(checker, member, prefix, within));
  if (within.includes(type) || !(type.flags & (ts.TypeFlags.Object | ts.TypeFlags.Intersection))) return [];
  const below = (inner: ts.Type, path: string): string[] => pathsIn(checker, inner, path, [...within, type]);
  const item = checker.isArrayLikeType(type) && type.getNumberIndexType();
  if (item) return below(item, `${prefix}[]`);
  const pathOf = (key: string): string => prefix ? `${prefix}.${key}` : key;
  const value = type.getStringIndexType();
  return [
    ...value ? below(value, pathOf("*")) : [],
    ...type.getProperties().flatMap((
      key,
    ) => [pathOf(key.name), ...below(checker.getTypeOfSymbol(key), pathOf(key.name))]),
  ];
}

/** What the body of `run` returns, which can be more than its annotation says, and what it announces once it is ready. */
function givenIn(node: ts.Node, isInRun = false): ts.Expression[] {
  if (ts.isCallExpression(node) && node.expression.getText() === "announce") return node.arguments.slice(1, 2);
  if (ts.isReturnStatement(node) && node.expression && isInRun) return [node.expression, ...givenIn(node.expression)];
  const isRun = ts.isFunctionLike(node) ? node.name?.getText() === "run" : isInRun;
  return node.getChildren().flatMap((child) => givenIn(child, isRun));
}

/** What `present` takes, and what `run` gives, which can be more. */
function resultTypes(checker: ts.TypeChecker, exported: ts.Symbol): ts.Type[] {
  const signatureOf = (owner: ts.Type, method: string): ts.Signature | undefined => {
    const symbol = owner.getProperty(method);
    return symbol && checker.getTypeOfSymbol(symbol).getCallSignatures()[0];
  };
  const shown = signatureOf(checker.getTypeOfSymbol(exported), "present")?.parameters[0];
  const definition = exported.valueDeclaration?.forEachChild((node) =>
    ts.isCallExpression(node) ? node.arguments[0] : undefined
  );
  const returned = definition && signatureOf(checker.getTypeAtLocation(definition), "run")?.getReturnType();
  const given = definition ? givenIn(definition).map((node) => checker.getTypeAtLocation(node)) : [];
  return [shown && checker.getTypeOfSymbol(shown), returned, ...given].flatMap((type) =>
    type && checker.getAwaitedType(type) || []
  );
}

export async function resultKeys(): Promise<Map<Operation, string[]>> {
  const files = operationFilesIn(CLI);
  const program = ts.createProgram(files, {
    strict: true,
    target: ts.ScriptTarget.ESNext,
    module: ts.ModuleKind.ESNext,
    moduleResolution: ts.ModuleResolutionKind.Bundler,
    allowImportingTsExtensions: true,
    noEmit: true,
  });
  const checker = program.getTypeChecker();
  const keys = new Map<Operation, string[]>();
  for (const path of files) {
    const operations = await import(pathToFileURL(path).href);
    const module = checker.getSymbolAtLocation(program.getSourceFile(path) as ts.SourceFile) as ts.Symbol;
    for (const exported of checker.getExportsOfModule(module)) {
      const types = resultTypes(checker, exported);
      if (types.length > 0) {
        keys.set(
          operations[exported.name],
          types.flatMap((type) => pathsIn(checker, type, "", [])),
        );
      }
    }
  }
  return keys;
}
