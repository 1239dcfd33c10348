// Stands between the theme and its search worker, to find flags and to work from the disk.

/** A page on the disk may start no worker, so the script runs in a hidden frame. */
class FrameWorker extends EventTarget {
  constructor(url) {
    super();
    const frame = Object.assign(document.createElement("iframe"), { hidden: true });
    const scope = document.body.appendChild(frame).contentWindow;
    scope.postMessage = data => this.dispatchEvent(new MessageEvent("message", { data }));
    this.loaded = new Promise(resolve => {
      const script = Object.assign(scope.document.createElement("script"), { src: url });
      script.onload = () => resolve(scope);
      scope.document.head.append(script);
    });
  }

  postMessage(data) {
    this.loaded.then(scope => scope.dispatchEvent(new MessageEvent("message", { data })));
  }
}

/** To the index, "-" parts words and "-word" means "without it". A look-alike keeps a flag whole. */
function withWholeFlags(text) {
  return text.replace(/(?<![\w-])--[a-z][a-z-]*/g, flag => flag.replaceAll("-", "\u2011"));
}

window.Worker = class extends (location.protocol === "file:" ? FrameWorker : Worker) {
  postMessage({ type, data }) {
    if (typeof data === "string") return super.postMessage({ type, data: withWholeFlags(data) });
    const docs = data.docs.map(doc => ({ ...doc, text: withWholeFlags(doc.text) }));
    super.postMessage({ type, data: { ...data, docs } });
  }
};
