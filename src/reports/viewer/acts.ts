/** What the page is told before and after it acts on a run. */

/** What a goal would be run with, if it were started now. */
export interface Offer {
  /** Covers the rest, so that a goal starts only on the terms that the page showed. */
  readonly ticket: string;
  readonly repository: string;
  /** Where the models come from, in words. */
  readonly source: string;
  readonly models: readonly { tier: string; name: string; price: string; doubtful: boolean }[];
  readonly ceiling: string;
  readonly notes: readonly string[];
  readonly cautions: readonly string[];
}

export interface Done {
  readonly message: string;
  /** The action was taken, and what came of it needs a look. */
  readonly stopped?: boolean;
  /** It was at work when this was said. */
  readonly working?: boolean;
  readonly next?: string;
  /** The run that was started or resumed. */
  readonly run?: string;
}
