/**
 * Stops the clock of `setTimeout` until the test ends, so that a time limit runs out only when the test moves the clock
 * with `jest.advanceTimersByTime`. Sockets and all other clocks work as usual. It does not suit a concurrent test.
 */
export function stopTimeouts() {
  jest.useFakeTimers({
    doNotFake: [
      'Date',
      'hrtime',
      'performance',
      'nextTick',
      'queueMicrotask',
      'setImmediate',
      'clearImmediate',
      'setInterval',
      'clearInterval',
    ],
  });
}

afterEach(() => void jest.useRealTimers());
