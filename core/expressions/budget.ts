// eslint-disable-next-line @typescript-eslint/no-restricted-imports -- only its time-out can interrupt a regular expression
import { type Context, createContext, Script } from 'node:vm';
import { MAX_EXPRESSION_DEPTH, MAX_EXPRESSION_ITEMS, MAX_EXPRESSION_LENGTH, MAX_EXPRESSION_MS } from '../limits';

const VALUES_PER_TIME_LIMIT = 100_000;
/** JSONata works on all of a grouping's groups at once, and counts each towards the depth. */
const DEPTH_PER_VALUE = 10;
/** A longer pause between two steps is taken to be other work in the process, and is not charged. */
const LONGEST_STEP_MS = 50;
const MOST_TEXT_BUILT = 16 * MAX_EXPRESSION_LENGTH;

const ENDED = new Error('the evaluation has ended');
const CALL = new Script('work()');
let sandbox: Context | undefined;
/** All the time spent in `interruptibly`, which is known to be an expression's own. */
let measuredMs = 0;

/** What one evaluation has used of its limits. */
export class Budget {
  private readonly allowedMs: number;
  private readonly allowedDepth: number;
  private readonly cpuAtStart = process.cpuUsage();
  private spentMs = 0;
  private textBuilt = 0;
  private lastStepAt = performance.now();
  private lastMeasuredMs = measuredMs;
  private closed = false;

  constructor(inputValues: number) {
    this.allowedMs = MAX_EXPRESSION_MS * Math.max(1, Math.ceil(inputValues / VALUES_PER_TIME_LIMIT));
    this.allowedDepth = MAX_EXPRESSION_DEPTH + DEPTH_PER_VALUE * inputValues;
  }

  step(depth: number): void {
    if (this.closed) throw ENDED;
    const now = performance.now();
    this.spentMs += Math.min(now - this.lastStepAt, LONGEST_STEP_MS + measuredMs - this.lastMeasuredMs);
    this.lastStepAt = now;
    this.lastMeasuredMs = measuredMs;
    if (this.spentMs > this.allowedMs) this.checkTime();
    if (depth > this.allowedDepth) throw new Error(`it went past the depth limit of ${this.allowedDepth} steps`);
  }

  /** Checks what a function has built. */
  built<T>(result: T): T {
    if (Array.isArray(result) && result.length > MAX_EXPRESSION_ITEMS) throw tooManyItems();
    if (typeof result !== 'string') return result;
    checkLength(result.length);
    this.textBuilt += result.length;
    if (this.textBuilt > MOST_TEXT_BUILT)
      throw new Error(`it built more than the limit of ${MOST_TEXT_BUILT} characters in all`);
    return result;
  }

  /** When one branch of an expression fails, JSONata lets the others run on. This ends them at their next step. */
  close(): void {
    this.closed = true;
  }

  /** On a busy machine the clock runs on while the process waits for a core, and that must not reject a record. */
  private checkTime(): void {
    const { user, system } = process.cpuUsage(this.cpuAtStart);
    this.spentMs = Math.min(this.spentMs, (user + system) / 1000);
    if (this.spentMs > this.allowedMs) throw new Error(`it ran past the time limit of ${this.allowedMs / 1000} s`);
  }
}

export function checkLength(length: number): void {
  if (length > MAX_EXPRESSION_LENGTH)
    throw new Error(`it went past the size limit of ${MAX_EXPRESSION_LENGTH} characters`);
}

export function tooManyItems(): Error {
  return new Error(`it built a list past the limit of ${MAX_EXPRESSION_ITEMS} items`);
}

/** Runs synchronous work, and breaks it off at the time limit. The work must be safe to repeat. */
export function interruptibly<T>(what: string, work: () => T): T {
  sandbox ??= createContext();
  sandbox.work = work;
  const start = performance.now();
  try {
    for (;;) {
      const cpuBefore = process.cpuUsage();
      try {
        return CALL.runInContext(sandbox, { timeout: MAX_EXPRESSION_MS }) as T;
      } catch (error) {
        if ((error as { code?: string }).code !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw error;
        // The time-out goes by the clock, so it also fires when the process was suspended.
        if (process.cpuUsage(cpuBefore).user / 1000 < LONGEST_STEP_MS) continue;
        throw new Error(`${what} ran past the time limit of ${MAX_EXPRESSION_MS / 1000} s`, { cause: error });
      }
    }
  } finally {
    sandbox.work = undefined;
    measuredMs += performance.now() - start;
  }
}
