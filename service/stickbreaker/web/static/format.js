// Writing numbers and lists for people.

const magnitude = (number) => Math.floor(Math.log10(Math.abs(number)));
const isPlain = (number) => number === 0 || (Math.abs(number) >= 1e-6 && Math.abs(number) < 1e15);

export const whole = (number) => Math.round(number).toLocaleString("en");
export const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;
export const quoted = (name) => `“${name}”`;

// A value from the user's table. Years have no comma.
export function figure(number, digits = 7) {
  if (!isPlain(number)) return Number(number.toPrecision(digits)).toExponential();
  const maximumSignificantDigits = Math.max(digits, number ? magnitude(number) + 1 : 1);
  return number.toLocaleString("en", { maximumSignificantDigits, useGrouping: Math.abs(number) >= 10000 });
}

// An estimate and the ends of its interval, with at least `digits` digits, and two of the interval's width.
export function figures(numbers, { digits = 4, sign = "auto", unit = "" } = {}) {
  const [size, width] = [Math.max(...numbers.map(Math.abs)), Math.max(...numbers) - Math.min(...numbers)];
  const needed = Math.min(15, width ? Math.max(digits, magnitude(size) - magnitude(width) + 2) : 7);
  const decimals = size ? Math.min(20, Math.max(0, needed - 1 - magnitude(size))) : 0;
  const isExact = !width || numbers.every(Number.isInteger);
  const style = { minimumFractionDigits: isExact ? 0 : decimals, maximumFractionDigits: decimals, signDisplay: sign };
  const write = (number) => (isPlain(size) ? number.toLocaleString("en", style) : number.toExponential(needed - 1));
  return numbers.map((number) => write(number + 0).replace(/^-/, "−") + unit);
}

// Simulations never make a chance certain.
export const chance = (share) =>
  share > 0.999 ? "over 99.9%" : share < 0.001 ? "under 0.1%" : `${(100 * share).toFixed(1)}%`;
export const percent = (share) =>
  share > 0 && share < 0.005 ? "<1%" : share < 1 && share >= 0.995 ? ">99%" : `${Math.round(100 * share)}%`;

// Tail probabilities come from a few thousand simulated rows, so smaller ones only put rows in order.
export const rarity = (tail) =>
  tail < 1e-4 ? "under 1 in 10,000" : tail > 0.1 ? "ordinary" : `1 in ${whole(Number((1 / tail).toPrecision(2)))}`;

export function listed(items, most = 6) {
  const shown = items.length > most ? [...items.slice(0, most - 1), `${items.length - most + 1} more`] : items;
  return new Intl.ListFormat("en-GB").format(shown);
}
