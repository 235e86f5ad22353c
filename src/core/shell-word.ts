/** Quotes a word for a POSIX shell, or for cmd and PowerShell on Windows. */
export function shellWord(word: string): string {
  if (/^[\p{L}\p{N}_./:=@+,-]+$/u.test(word)) return word;
  return process.platform === "win32" ? `"${word}"` : `'${word.replaceAll("'", "'\\''")}'`;
}
