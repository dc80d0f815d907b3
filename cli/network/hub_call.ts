import type * as z from "zod/mini";
import type { Operation } from "../platform/operation.ts";
import { connect } from "./connect.ts";
import type { Result } from "./hub/methods.ts";
import { type Method, METHODS } from "./protocol.ts";

type Shape<Name extends Method> = typeof METHODS[Name]["shape"];

/** An operation that makes one call of the hub, with its input as it stands. */
export function hubCall<Name extends Method>(
  method: Name,
  operation: Omit<Operation<Shape<Name>, Result<Name>>, "input" | "run">,
): Operation<Shape<Name>, Result<Name>> {
  return {
    ...operation,
    input: METHODS[method] as z.ZodMiniObject<Shape<Name>>,
    run: async (context, input) => (await connect(context)).call(method, input as never),
  };
}
