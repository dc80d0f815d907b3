export type History = object;
