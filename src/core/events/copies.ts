/** Events of the throw-away copies in which work is judged. */
import type { SomePaths } from './repository.ts';

export interface CopyEvents {
  /** What copies hold that a clone would not: ignored build products, what the operator included, and dependencies. */
  copies_lent: { products: SomePaths; included: SomePaths; dependencies: SomePaths };
}
