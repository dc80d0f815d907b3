// Holds the stand-in for GitHub, and all who call it, to the descriptions that GitHub publishes of its APIs.
import { Ajv } from "ajv";
import addFormats from "ajv-formats";
import { buildClientSchema, graphql } from "graphql";
import assert from "node:assert/strict";

const read = (path) => JSON.parse(Deno.readTextFileSync(`${import.meta.dirname}/node_modules/@octokit/${path}`));
const REST = read("openapi/generated/api.github.com.json");
let graphSchema;

const ajv = addFormats(
  new Ajv({ strict: false, allErrors: true, validateSchema: false, logger: false, code: { optimize: false } }),
);
const validators = new Map();

function resolved(node) {
  return node?.$ref ? resolved(node.$ref.split("/").slice(1).reduce((parent, key) => parent[key], REST)) : node;
}

/** OpenAPI's dialect as JSON Schema, with its references filled in. */
function plain(node) {
  const { nullable, properties, items, additionalProperties, ...rest } = resolved(node);
  const schema = { ...rest };
  if (properties) {
    schema.properties = Object.fromEntries(Object.entries(properties).map(([key, one]) => [key, plain(one)]));
  }
  if (items) schema.items = plain(items);
  if (additionalProperties !== undefined) {
    schema.additionalProperties = additionalProperties && plain(additionalProperties);
  }
  for (const key of ["allOf", "anyOf", "oneOf"]) if (rest[key]) schema[key] = rest[key].map(plain);
  return nullable ? { anyOf: [{ type: "null" }, schema] } : schema;
}

function validate(schema, value, what) {
  const validator = validators.getOrInsertComputed(resolved(schema), () => ajv.compile(plain(schema)));
  assert(validator(value), `${what}: ${ajv.errorsText(validator.errors)}`);
}

const BLANKS = { uri: "https://example.com/", "date-time": "2020-01-01T00:00:00Z", email: "a@example.com" };

/** A value with blanks for the required keys that it lacks. It may have no key that the schema does not know. */
function filled(node, value) {
  const schema = resolved(node);
  const { type, nullable, properties, required = [], format } = schema;
  if (value === null || (value === undefined && nullable)) return null;
  const choices = (schema.oneOf ?? schema.anyOf ?? schema.allOf)?.map(resolved);
  if (choices) return filled(choices.find((one) => one.type === typeof value) ?? choices[0], value);
  if (type === "array") return (value ?? []).map((item) => filled(schema.items, item));
  if (!properties) {
    return value ?? schema.enum?.[0] ?? { string: BLANKS[format] ?? "", boolean: false, object: {} }[type] ?? 0;
  }
  const given = Object.keys(value ?? {}).filter((key) => value[key] !== undefined);
  assert.deepEqual(given.filter((key) => !(key in properties)), [], "The schema has no such keys");
  return Object.fromEntries([...required, ...given].map((key) => [key, filled(properties[key], value?.[key])]));
}

const jsonOf = (part) => resolved(part)?.content?.["application/json"]?.schema;

/** `route` is such as "GET /repos/{owner}/{repo}". */
function operationOf(route) {
  const [method, path] = route.split(" ");
  const operation = REST.paths[path]?.[method.toLowerCase()];
  assert(operation, `GitHub has no ${route}`);
  return operation;
}

export function checkRequest(route, { inPath, query, body }) {
  const { parameters = [], requestBody } = operationOf(route);
  const known = parameters.map(resolved);
  for (const [place, values] of [["path", Object.entries(inPath)], ["query", [...query]]]) {
    for (const [name, text] of values) {
      const { schema } = known.find((one) => one.in === place && one.name === name) ?? {};
      assert(schema, `${route} has no parameter ${name}`);
      validate(schema, schema.type === "integer" ? Number(text) : text, `${route}: ${name}`);
    }
  }
  if (!requestBody) return assert.equal(body, undefined, `${route} takes no body`);
  const schema = jsonOf(requestBody);
  validate(schema, body, `The body of ${route}`);
  assert.deepEqual(Object.keys(body).filter((key) => !(key in resolved(schema).properties)), [], `Unknown to ${route}`);
}

/** Any call can fail for its login, its limit or its repository, which few operations list. */
export function checkedAnswer(route, status, value) {
  const isGeneral = [401, 403, 404, 429].includes(status);
  const listed = route && operationOf(route).responses[status];
  assert(listed || isGeneral, `${route} does not answer with ${status}`);
  const schema = jsonOf(listed) ?? (isGeneral ? REST.components.schemas["basic-error"] : undefined);
  if (!schema) return assert.equal(value, undefined, `${route} has no body with ${status}`);
  const whole = filled(schema, value);
  validate(schema, whole, `The answer to ${route}`);
  return whole;
}

/** Runs a query on plain data. Both must fit the schema. */
export async function runGraphql({ query, variables }, rootValue) {
  const schema = graphSchema ??= buildClientSchema(read("graphql-schema/schema.json"), { assumeValid: true });
  const result = await graphql({ schema, source: query, variableValues: variables, rootValue });
  assert.equal(result.errors, undefined);
  return result;
}
