/** As the pipeline states them. What is unset is RFC 4180, or is found in the file. */
export interface CsvSettings {
  readonly delimiter?: string;
  /** Empty for none. */
  readonly quote?: string;
  readonly escape?: string;
  readonly header?: boolean;
  readonly skipLines?: number;
  readonly encoding?: string;
  readonly nullValue?: string;
  readonly lineEnding?: '\n' | '\r\n' | '\r';
  readonly quoteAll?: boolean;
}

export function hasStandardQuotes({ quote = '"', escape: escapeWith = quote }: CsvSettings): boolean {
  return quote === '"' && escapeWith === '"';
}
