const SNUG_GAP = 0;
const USABLE_GAP = 0;
const PENALTY = 0;

/**
 * How good it is to put `item` into a bin that has `room` left. The bin with the highest score gets it.
 * An empty bin, with a room of 100, is always on offer. With no penalty, this is best fit.
 */
export function score(item, room) {
  const gap = room - item;
  const wasteful = gap > SNUG_GAP && gap < USABLE_GAP;
  return -gap - (wasteful ? PENALTY : 0);
}
