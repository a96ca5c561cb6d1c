import type { ReactNode } from 'react';
import type { Validation } from '../api/types';
import { counted } from '../ui/format';
import type { EditorHandle } from './editor';

const MOST_LISTED = 100;

export function Mistakes({ mistakes, jumpTo }: Pick<Validation, 'mistakes'> & Pick<EditorHandle, 'jumpTo'>): ReactNode {
  return (
    <>
      <p className={`notice ${mistakes.length > 0 ? 'bad' : 'good'}`} role="status">
        {mistakes.length > 0 ? counted(mistakes.length, 'mistake') : 'No mistakes'}
      </p>
      {mistakes.slice(0, MOST_LISTED).map(({ file, line, column, message }, position) => (
        <button
          key={position}
          className="mistake text"
          disabled={file !== undefined}
          onClick={() => jumpTo(line, column)}
        >
          <strong>{file === undefined ? `Line ${line}` : `${file}, line ${line}, column ${column}`}</strong> {message}
        </button>
      ))}
    </>
  );
}
