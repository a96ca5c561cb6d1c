import { posix } from 'node:path';
import type { FileEntryWithStats, Stats } from 'ssh2';
import { codeOf, messageOf } from '../../errors';
import type { FilesContext } from '../options';
import { openSftpSession } from './sftp-session';
import { type Server, SERVER_CLOCK_SLACK_MS, type Store } from './store';

const NO_SUCH_FILE = 2;
const PERMISSION_DENIED = 3;
const UNSUPPORTED = 8;
const CHUNK_BYTES = 256 * 1024;

export async function sftpStore(server: Server, context: FilesContext): Promise<Store> {
  const session = await openSftpSession(server, context);
  const locate = (path: string): string => posix.join(server.folder, path);
  const stat = (remote: string): Promise<Stats | undefined> =>
    unlessMissing(session.call<Stats>((sftp, done) => sftp.stat(remote, done)));

  async function makeFolder(remote: string): Promise<void> {
    if (posix.dirname(remote) === remote || (await stat(remote))) return;
    await makeFolder(posix.dirname(remote));
    await session
      .call((sftp, done) => sftp.mkdir(remote, done))
      .catch(async (error: unknown) => {
        if (!(await stat(remote))) throw error;
      });
  }

  return {
    clockSlackMs: SERVER_CLOCK_SLACK_MS,
    hasRoot: async () => (await stat(server.folder))?.isDirectory() ?? false,
    async list(folder) {
      const listing = session.call<FileEntryWithStats[]>((sftp, done) => sftp.readdir(locate(folder), done));
      return ((await unlessMissing(listing)) ?? []).map(({ filename, attrs }) => ({
        name: filename,
        kind: attrs.isDirectory() ? 'folder' : attrs.isSymbolicLink() ? 'link' : 'file',
      }));
    },
    async stat(path) {
      const stats = await stat(locate(path));
      return stats?.isFile() ? { size: stats.size, modifiedMs: stats.mtime * 1000 } : undefined;
    },
    async *read(path) {
      const handle = await session.call<Buffer>((sftp, done) => sftp.open(locate(path), 'r', done));
      for (let at = 0; ;) {
        const chunk = Buffer.allocUnsafe(CHUNK_BYTES);
        const length = await session.call<number>((sftp, done) => sftp.read(handle, chunk, 0, CHUNK_BYTES, at, done));
        if (!length) break;
        at += length;
        yield chunk.subarray(0, length);
      }
      await session.call((sftp, done) => sftp.close(handle, done));
    },
    async write(path, chunks) {
      await makeFolder(posix.dirname(locate(path)));
      const handle = await session.call<Buffer>((sftp, done) => sftp.open(locate(path), 'w', done));
      let at = 0;
      for await (const chunk of chunks) {
        await session.call((sftp, done) => sftp.write(handle, chunk, 0, chunk.length, at, done));
        at += chunk.length;
      }
      await session
        .call((sftp, done) => sftp.ext_openssh_fsync(handle, done))
        .catch((error: unknown) => {
          if (codeOf(error) !== UNSUPPORTED && !messageOf(error).includes('does not support')) throw error;
        });
      await session.call((sftp, done) => sftp.close(handle, done));
    },
    // The protocol's rename refuses to overwrite, but not every server keeps to that.
    async move(from, to) {
      if (await stat(locate(to))) return false;
      await session.call((sftp, done) => sftp.rename(locate(from), locate(to), done));
      return true;
    },
    remove: (path) => unlessMissing(session.call((sftp, done) => sftp.unlink(locate(path), done))),
    isPassing: (error) => codeOf(error) !== PERMISSION_DENIED && codeOf(error) !== UNSUPPORTED,
    close: () => session.close(),
  };
}

function unlessMissing<T>(call: Promise<T>): Promise<T | undefined> {
  return call.catch((error: unknown) => {
    if (codeOf(error) === NO_SUCH_FILE) return undefined;
    throw error;
  });
}
