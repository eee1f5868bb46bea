import { PipelineError } from '../../core/error.js';

const LONGEST_QUOTE = 60;

/** `complaint` finishes a sentence about the cell's text. */
export function refuse(text: string, complaint: string): never {
  const shown = text.length > LONGEST_QUOTE ? `${text.slice(0, LONGEST_QUOTE)}…` : text;
  throw new PipelineError('badData', `${JSON.stringify(shown)} ${complaint}.`);
}

export function refuseFormat(format: string, cause: string): never {
  throw new PipelineError('invalid', `The format ${JSON.stringify(format)} cannot be used: ${cause}.`);
}
