// Numbers, times and codes as people read them.

/** @type {(count: number, noun: string, plural?: string) => string} */
export const counted = (count, noun, plural = `${noun}s`) =>
  `${count.toLocaleString("en")} ${count === 1 ? noun : plural}`;

/** @param {number} value */
export function ms(value) {
  const digits = value >= 100 ? 0 : value >= 1 ? 1 : 2;
  const options = { minimumFractionDigits: digits, maximumFractionDigits: digits };
  return `${value.toLocaleString("en", options)} ms`;
}

/** @type {(fromNs: string, toNs: string) => string} */
export const between = (fromNs, toNs) => ms(Number(BigInt(toNs) - BigInt(fromNs)) / 1e6);

/** @param {number} share */
export const percent = (share) => (share < 0.005 ? "<1%" : `${Math.round(100 * share)}%`);

/** @param {number} bytes */
export const size = (bytes) =>
  bytes < 2 ** 20 ? `${Math.ceil(bytes / 1024)} KiB` : `${(bytes / 2 ** 20).toFixed(1)} MiB`;

/** @param {string} time */
export const when = (time) =>
  new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });

/** @param {string} code */
export const words = (code) => code.replaceAll("_", " ");

/** @param {string} path */
export const fileName = (path) => path.slice(path.lastIndexOf("/") + 1);

/** @param {{name: string}[]} things */
export const names = (things) => things.map((each) => each.name).join(", ");
