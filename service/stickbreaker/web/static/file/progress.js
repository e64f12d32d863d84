// The one task that may be running, with its progress and Cancel always in view.

export class Progress {
  constructor(root) {
    [this.root, this.words, this.bar] = [root, root.querySelector("span"), root.querySelector("progress")];
    root.querySelector("button").addEventListener("click", () => this.cancel());
  }

  // This stops the work on the server too, which watches the connection.
  cancel() {
    this.running?.abort();
    this.root.hidden = true;
  }

  // Until some `share` is done, the bar only shows that work goes on.
  report(words, share) {
    if (this.words.textContent !== words) this.words.textContent = words;
    if (!share) this.bar.removeAttribute("value");
    else this.bar.value = share;
  }

  // Starting a task cancels the one before it. One that is cancelled ends without a word.
  async run(words, task, onFailure) {
    this.cancel();
    const { signal } = (this.running = new AbortController());
    this.report(words);
    this.root.hidden = false;
    try {
      await task(signal, (...news) => signal.aborted || this.report(...news));
    } catch (error) {
      if (!signal.aborted) onFailure(error);
    }
    if (!signal.aborted) this.root.hidden = true;
  }
}
