// One zoom and pan for several windows, each of which holds a canvas of the same size.

const MOST_SCALE = 16;

class Zoom {
  constructor(stage, windows) {
    this.stage = stage;
    this.windows = windows;
    this.size = { width: 1, height: 1 };
    this.fit();
    for (const each of windows) this.listenTo(each);
    new ResizeObserver(() => this.apply()).observe(windows[0]);
  }

  get fitted() {
    const { clientWidth, clientHeight } = this.windows[0];
    return Math.min(clientWidth / this.size.width, clientHeight / this.size.height) || 1;
  }

  get scale() {
    return this.fitted * this.factor;
  }

  // Another picture of the same size keeps the view.
  show({ width, height }) {
    if (width === this.size.width && height === this.size.height) return;
    this.size = { width, height };
    this.stage.style.setProperty("--aspect", width / height);
    this.fit();
  }

  fit() {
    this.factor = 1;
    this.centre = { x: this.size.width / 2, y: this.size.height / 2 };
    this.apply();
  }

  // The point that lies so far from the window's middle stays where it is.
  by(times, offset = { x: 0, y: 0 }) {
    const before = this.scale;
    const least = Math.min(1, 1 / this.fitted);
    this.factor = Math.max(least, Math.min(this.factor * times, Math.max(MOST_SCALE / this.fitted, 4)));
    for (const axis of ["x", "y"]) this.centre[axis] += offset[axis] * (1 / before - 1 / this.scale);
    this.apply();
  }

  toOwnSize() {
    this.by(1 / this.scale);
  }

  pan(x, y) {
    this.centre.x -= x / this.scale;
    this.centre.y -= y / this.scale;
    this.apply();
  }

  apply() {
    const { scale, size, centre } = this;
    const { clientWidth, clientHeight } = this.windows[0];
    for (const [axis, whole, seen] of [["x", size.width, clientWidth], ["y", size.height, clientHeight]]) {
      const margin = Math.min(seen / scale, whole) / 2;
      centre[axis] = Math.max(margin, Math.min(centre[axis], whole - margin));
    }
    const left = Math.round(clientWidth / 2 - centre.x * scale);
    const top = Math.round(clientHeight / 2 - centre.y * scale);
    for (const each of this.windows) each.firstChild.style.transform = `translate(${left}px, ${top}px) scale(${scale})`;
    this.stage.classList.toggle("zoomed", this.factor > 1);
    this.stage.classList.toggle("magnified", scale >= 2);
  }

  listenTo(frame) {
    const pointers = new Map();
    const offsetOf = ({ clientX, clientY }) => {
      const box = frame.getBoundingClientRect();
      return { x: clientX - box.left - box.width / 2, y: clientY - box.top - box.height / 2 };
    };
    frame.onpointerdown = (event) => {
      frame.setPointerCapture(event.pointerId);
      pointers.set(event.pointerId, offsetOf(event));
    };
    frame.onpointerup = frame.onpointercancel = (event) => pointers.delete(event.pointerId);
    frame.onpointermove = (event) => {
      const before = pointers.get(event.pointerId);
      if (!before) return;
      const now = offsetOf(event);
      const other = [...pointers.values()].find((each) => each !== before);
      const gap = (point) => Math.hypot(point.x - other.x, point.y - other.y) || 1;
      if (other) this.by(gap(now) / gap(before), other);
      else this.pan(now.x - before.x, now.y - before.y);
      pointers.set(event.pointerId, now);
    };
    frame.ondblclick = (event) => this.by(event.shiftKey ? 0.5 : 2, offsetOf(event));
    frame.onwheel = (event) => {
      if (!event.ctrlKey && !event.metaKey) return; // The page must still scroll.
      event.preventDefault();
      this.by(2 ** Math.max(-0.5, Math.min(-event.deltaY / 100, 0.5)), offsetOf(event));
    };
    const keys = {
      "+": () => this.by(1.5),
      "=": () => this.by(1.5),
      "-": () => this.by(1 / 1.5),
      ArrowLeft: () => this.pan(40, 0),
      ArrowRight: () => this.pan(-40, 0),
      ArrowUp: () => this.pan(0, 40),
      ArrowDown: () => this.pan(0, -40),
    };
    frame.onkeydown = (event) => {
      if (!keys[event.key] || event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      keys[event.key]();
    };
  }
}

