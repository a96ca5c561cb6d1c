import { sleep } from './jobs';

const TYPING_PAUSE_MS = 350;

/** For a load whose key changes with each keystroke. The next keystroke aborts it before it has sent its request. */
export const pauseInTyping = (): Promise<void> => sleep(TYPING_PAUSE_MS);
