import * as z from "zod/mini";
import { described, optionalText } from "../../platform/operation.ts";

export const TARGET = described(z.string(), "A position, label, pane id or agent id, a comma list of these, or `all`");
export const OPTIONAL_TARGET = optionalText("A position, label, pane id or agent id, a comma list of these, or `all`");
export const GRID = optionalText("The grid meant, where several are open");
export const CURRENT_PANE = optionalText("The pane meant (default: yours, or the grid's active one)");
