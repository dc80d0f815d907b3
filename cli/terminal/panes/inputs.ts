import * as z from "zod/mini";
import { commandLineOnly, described, optionalText, toggle } from "../../platform/operation.ts";

export const TARGET = described(z.string(), "Positions, labels, ids or tasks, as a comma list; or `all`");
export const OPTIONAL_TARGET = optionalText("Positions, labels, ids or tasks, as a comma list; or `all`");
export const ALL_HOSTS = commandLineOnly(toggle("This machine and every host, all at once"));
export const GRID = optionalText("Which grid, if several are open");
export const CURRENT_PANE = optionalText("The pane meant (default: yours, or the grid's active one)");
