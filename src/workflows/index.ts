export { autoloop } from './autoloop.js';
export { morningReview } from './morning-review.js';
