/** The end of a stream, in bounded memory. */
export class Tail {
  readonly #limit: number;
  readonly #buffer: Uint8Array;
  #filled = 0;
  #total = 0;

  constructor(limit: number) {
    this.#limit = limit;
    this.#buffer = new Uint8Array(2 * limit);
  }

  add(bytes: Uint8Array): void {
    this.#total += bytes.length;
    const piece = bytes.subarray(-this.#limit);
    if (this.#filled + piece.length > this.#buffer.length) {
      this.#buffer.copyWithin(0, this.#filled - this.#limit, this.#filled);
      this.#filled = this.#limit;
    }
    this.#buffer.set(piece, this.#filled);
    this.#filled += piece.length;
  }

  /** How many bytes are missing from the start. */
  get dropped(): number {
    return Math.max(0, this.#total - this.#limit);
  }

  get text(): string {
    return new TextDecoder().decode(this.#buffer.subarray(0, this.#filled).subarray(-this.#limit));
  }
}
