// Serves one PGlite on a free loopback port, which it prints, until its standard input closes.
import { PGlite } from '@electric-sql/pglite';
import { PGLiteSocketServer } from '@electric-sql/pglite-socket';

const COPY_IN_RESPONSE = Buffer.from([0x47, 0, 0, 0, 7, 0, 0, 0]);
const pglite = await PGlite.create();
/** The messages of a `COPY FROM STDIN`. PGlite cannot wait for input, so it gets them all at once. */
let copy;
/** A client is between the first message of an extended query and its Sync. */
let inExchange = false;

/** The server's messages, without those of one type. */
function without(type, bytes) {
  const kept = [];
  for (let at = 0, end; at < bytes.length; at = end) {
    end = at + 1 + bytes.readInt32BE(at + 1);
    if (String.fromCharCode(bytes[at]) !== type) kept.push(bytes.subarray(at, end));
  }
  return Buffer.concat(kept);
}

async function execute(message) {
  const chunks = [];
  await pglite.execProtocolRawStream(message, { onRawData: (data) => chunks.push(Buffer.from(data)) });
  return Buffer.concat(chunks);
}

async function answer(message) {
  const type = String.fromCharCode(message[0]);
  if (copy) {
    copy.push(message);
    if (type === 'd') return Buffer.alloc(0);
    const whole = Buffer.concat(copy);
    copy = undefined;
    return without('G', await execute(whole));
  }
  if (type === 'Q' && /^\s*copy\b.*\bfrom\s+stdin\b/is.test(message.toString('utf8', 5))) {
    copy = [message];
    return COPY_IN_RESPONSE;
  }
  inExchange = 'PBDECH'.includes(type);
  const reply = await execute(message);
  // Only a Sync may end an exchange, even one that has failed.
  return inExchange ? without('Z', reply) : reply;
}

const db = {
  waitReady: pglite.waitReady,
  runExclusive: (task) => pglite.runExclusive(task),
  // The socket server keeps other clients waiting while this holds.
  isInTransaction: () => inExchange || copy !== undefined || pglite.isInTransaction(),
  execProtocolRawStream: async (message, { onRawData }) => onRawData(await answer(Buffer.from(message))),
  // Called to roll back for a client that has gone.
  exec(sql) {
    copy = undefined;
    inExchange = false;
    return pglite.exec(sql);
  },
};

const server = new PGLiteSocketServer({ db, host: '127.0.0.1', port: 0, maxConnections: 100 });
await server.start();
process.stdout.write(server.getServerConn().split(':')[1]);
process.stdin.on('end', () => process.exit()).resume();
