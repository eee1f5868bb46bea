/** A log that is closed or full must not stop a move halfway, or cost the report. Its lines are dropped. */
export function ignoreLogFailures(): void {
  for (const stream of [process.stdout, process.stderr]) {
    if (!stream.listeners('error').includes(ignore)) stream.on('error', ignore);
  }
}

function ignore(): void {}
