import { readFileSync } from 'node:fs';

interface WorkflowEvent {
  readonly inputs?: Record<string, unknown> | null;
  /** The cron line that started the run. */
  readonly schedule?: string;
  readonly timezone?: string;
}

/** Empty unless that event started the run. Reads the file itself: `@actions/github` would load a whole API client. */
export function readEvent(name: 'schedule' | 'workflow_dispatch'): WorkflowEvent {
  const { GITHUB_EVENT_NAME: eventName, GITHUB_EVENT_PATH: eventPath } = process.env;
  return eventName === name && eventPath ? JSON.parse(readFileSync(eventPath, 'utf8')) : {};
}
