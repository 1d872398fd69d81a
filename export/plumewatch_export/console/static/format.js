// Numbers and times in words.

const POINTS = ["N", "NNE", "NE", "ENE", "E", "ESE", "SE", "SSE", "S", "SSW", "SW", "WSW", "W", "WNW", "NW", "NNW"];
const DATE_TIME = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });

export const KINDS = ["smoke", "fire"];
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const sentence = (text) => capital(text).replace(/([^.])$/, "$1.");
export const count = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;
export const clamp = (value, low = 0, high = 1) => Math.min(Math.max(value, low), high);
export const percent = (fraction) => `${(100 * fraction).toFixed(2)}%`;
export const dateTime = (seconds) => (Number.isFinite(seconds) ? DATE_TIME.format(seconds * 1000) : "unknown");
export const compass = (degrees) => `${degrees.toFixed(1)}° ${POINTS.at(Math.round(degrees / 22.5) % 16)}`;
export const distance = (km) => (km < 1 ? `${Math.round(km * 1000)} m` : `${km.toFixed(1)} km`);
export const position = ({ latitude, longitude }) => `${latitude.toFixed(5)}, ${longitude.toFixed(5)}`;

export function duration(seconds) {
  if (seconds < 59.5) return `${Math.round(seconds)} s`;
  if (seconds < 90 * 60) return `${Math.round(seconds / 60)} min`;
  if (seconds < 48 * 3600) return `${Math.round(seconds / 3600)} h`;
  return `${Math.round(seconds / 86400)} days`;
}

export const ago = (seconds) => (seconds < 60 ? "just now" : `${duration(seconds)} ago`);
