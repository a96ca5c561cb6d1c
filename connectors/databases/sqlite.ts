import { lstatSync, mkdirSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type Sqlite from 'better-sqlite3';
import { stop } from '../../core/connector/failure';
import { plainNumber } from '../../core/values/numbers';
import { matchText } from '../../core/values/resemble';
import { confine } from '../confine';
import { codeOf } from '../errors';
import type { QueryResult, Cell, Driver, ErrorKind } from './driver';
import type { DatabaseContext } from './settings';

const BUSY = /^SQLITE_(BUSY|LOCKED|PROTOCOL)/;
const LONGEST_PAUSE_MS = 50;

interface Handle {
  database: Sqlite.Database;
  /** Tells when another file has taken this one's place. */
  inode: number | undefined;
}

/** The file that a `sqlite:` address names, once it is known to be allowed. */
async function sqliteFile(context: DatabaseContext): Promise<string> {
  const path = context.settings.url.replace(/^sqlite:(\/\/)?/, '');
  if (path === '' || path === ':memory:') stop('url must name a file, as in sqlite:./data.db');
  const file = await confine(resolve(context.folder, path), { filesRoot: context.filesRoot }, path);
  // SQLite would make the missing file wherever the link points.
  if (lstatSync(file, { throwIfNoEntry: false })?.isSymbolicLink()) stop(`${path} is a link to nothing`);
  return file;
}

export async function sqliteDriver(context: DatabaseContext, ownsFile: boolean): Promise<Driver> {
  const { default: Connection } = await import('better-sqlite3').catch(() =>
    stop('SQLite needs the package better-sqlite3, which is not installed: npm install better-sqlite3'),
  );
  let idle: Handle | undefined;
  let closed = false;

  /** Waits for a lock without blocking the process, as SQLite's own busy time-out would. */
  async function whenFree<T>(work: () => T): Promise<T> {
    const deadline = Date.now() + context.timeoutMs;
    for (let pause = 1; ; pause = Math.min(pause * 2, LONGEST_PAUSE_MS)) {
      try {
        return work();
      } catch (error) {
        if (!BUSY.test(String(codeOf(error))) || Date.now() >= deadline) throw error;
      }
      await sleep(pause);
    }
  }

  async function take(): Promise<Handle> {
    const file = await sqliteFile(context);
    const inode = inodeOf(file);
    const kept = idle;
    idle = undefined;
    if (kept && kept.inode === inode) return kept;
    kept?.database.close();
    if (inode === undefined && !ownsFile) stop(`there is no database at ${context.settings.url}`);
    if (inode === undefined) mkdirSync(dirname(file), { recursive: true });
    const database = new Connection(file, { fileMustExist: !ownsFile, timeout: 0 });
    try {
      database.defaultSafeIntegers();
      database.function('spokewise_fold', (text: unknown) => matchText(text as string | null) ?? null);
      database.function('spokewise_digits', (number: unknown) => plainNumber(String(number)) ?? number);
      // With a write-ahead log, a report's readers and the hub do not wait for each other.
      if (ownsFile) await whenFree(() => database.pragma('journal_mode = wal'));
      // In WAL mode the default lets a power cut undo a commit that the hub has recorded as delivered.
      await whenFree(() => database.pragma('synchronous = full'));
    } catch (error) {
      database.close();
      throw error;
    }
    return { database, inode: inodeOf(file) };
  }

  return {
    engine: 'sqlite',
    async open() {
      const handle = await take();
      return {
        run: (text, parameters) => whenFree(() => execute(handle.database, text, parameters)),
        release() {
          if (idle || closed) handle.database.close();
          else idle = handle;
        },
        discard: () => void handle.database.close(),
      };
    },
    isYetToBeMade: async () => ownsFile && inodeOf(await sqliteFile(context)) === undefined,
    close() {
      closed = true;
      idle?.database.close();
      idle = undefined;
      return Promise.resolve();
    },
    classify,
  };
}

function inodeOf(file: string): number | undefined {
  return lstatSync(file, { throwIfNoEntry: false })?.ino;
}

function execute(database: Sqlite.Database, text: string, parameters: readonly unknown[]): QueryResult {
  const statement = database.prepare(text);
  if (statement.reader) return { rows: statement.raw().all(parameters) as Cell[][] };
  statement.run(parameters);
  return { rows: [] };
}

function classify(error: Error): ErrorKind {
  const code = String(codeOf(error));
  if (BUSY.test(code) || /^SQLITE_(FULL|NOMEM|INTERRUPT)/.test(code)) return 'retry';
  if (code.startsWith('SQLITE_IOERR')) return 'lost';
  return /^SQLITE_(CONSTRAINT|MISMATCH|TOOBIG)/.test(code) ? 'refused' : 'stopped';
}
