// Undo and redo. Scenes are never changed in place, so the history just keeps the old ones.

export class SceneHistory {
  past = [];
  future = [];
  gesture = null;

  /** Keeps the scene from before an edit. All the edits of one gesture are undone together. */
  record(scene, gesture = null) {
    if (gesture === null || gesture !== this.gesture) this.past.push(scene);
    this.future = [];
    this.gesture = gesture;
  }

  endGesture() {
    this.gesture = null;
  }

  /** The scene from before the gesture in progress, which is then forgotten. */
  takeBackGesture(scene) {
    if (this.gesture === null) return scene;
    this.endGesture();
    return this.past.pop();
  }

  undo(scene) {
    return this.move(this.past, this.future, scene);
  }

  redo(scene) {
    return this.move(this.future, this.past, scene);
  }

  move(from, to, scene) {
    this.endGesture();
    if (from.length === 0) return scene;
    to.push(scene);
    return from.pop();
  }
}
