/** Joins the calls that come while one is under way into the next. So a hundred jobs do not make a hundred connections. */
export function batched<Item>(work: (items: Item[]) => Promise<unknown>): (item: Item) => Promise<void> {
  let previous: Promise<unknown> = Promise.resolve();
  let next: { items: Item[]; done: Promise<void> } | undefined;
  return (item) => {
    if (!next) {
      const items: Item[] = [];
      const done = previous.then(async () => {
        next = undefined;
        await work(items);
      });
      next = { items, done };
      previous = done.catch(() => {});
    }
    next.items.push(item);
    return next.done;
  };
}
