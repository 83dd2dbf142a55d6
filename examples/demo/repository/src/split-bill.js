/** Splits a bill, in cents, as evenly as whole cents allow. */
export function splitBill(cents, people) {
  const share = Math.round(cents / people);
  return Array.from({ length: people }, () => share);
}
