import { PipelineError } from '../core/error.js';

export function fileNotFound(): PipelineError {
  return new PipelineError('notFound', 'The file was not found.');
}

export function fileChanged(): PipelineError {
  return new PipelineError('conflict', 'The file was changed by something else in the meantime.');
}
