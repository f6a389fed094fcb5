// A scene as the part of an address after the #. Python reads it, in link.py.

export function toLink({ axes: _, points, ...settings }) {
  const values = { v: 2, ...settings, points: points.join(";") };
  const pairs = Object.entries(values).map(([key, value]) => `${key}=${encodeURIComponent(value)}`);
  return [...pairs, "end"].join("&").replace(/%2C|%3B/g, decodeURIComponent);
}
