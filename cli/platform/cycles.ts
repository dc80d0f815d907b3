/** Returns a cycle, with its first node repeated at the end, or undefined if there is none. */
export function findCycle<T>(starts: Iterable<T>, nextOf: (node: T) => Iterable<T>): T[] | undefined {
  const cleared = new Set<T>();
  // A stack of our own, since a chain can be longer than the call stack is deep.
  const stack = [starts[Symbol.iterator]()];
  const trail: T[] = [];
  const onTrail = new Set<T>();
  for (let top; (top = stack.at(-1));) {
    const { done, value: node } = top.next();
    if (done) {
      stack.pop();
      const left = trail.pop() as T;
      onTrail.delete(left);
      cleared.add(left);
    } else if (onTrail.has(node)) return [...trail.slice(trail.indexOf(node)), node];
    else if (!cleared.has(node)) {
      trail.push(node);
      onTrail.add(node);
      stack.push(nextOf(node)[Symbol.iterator]());
    }
  }
}
