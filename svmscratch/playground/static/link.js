// A scene as the part of an address after the #. Python reads it, in link.py.

export function toLink({ axes: _, points, ...settings }) {
  const values = { v: 1, ...settings, points: points.join(";") };
  return Object.entries(values)
    .map(([key, value]) => `${key}=${encodeURIComponent(value)}`)
    .join("&")
    .replace(/%2C|%3B/g, decodeURIComponent);
}
