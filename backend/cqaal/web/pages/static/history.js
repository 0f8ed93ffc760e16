// The steps that an answer has been through, to undo and redo.
export class History {
  #answer;
  #steps;
  #at = 0;
  #field = null;

  constructor(answer) {
    this.#answer = answer;
    this.#steps = [answer.snapshot()];
  }

  /** Typing on in the same field is one step. */
  record() {
    const snapshot = this.#answer.snapshot();
    if (snapshot === this.#steps[this.#at]) return;
    const field = document.activeElement.closest(".inspector :is(input, textarea)");
    if (!field || field !== this.#field) this.#at += 1;
    this.#field = field;
    this.#steps = [...this.#steps.slice(0, this.#at), snapshot];
  }

  can(step) {
    return this.#at + step in this.#steps;
  }

  go(step) {
    this.#field = null;
    if (this.can(step)) this.#answer.restore(this.#steps[(this.#at += step)]);
  }
}
