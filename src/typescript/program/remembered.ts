import type { Program } from "./program.ts";

/** Remembers a function's answers for as long as their program lives. Handlers share most of their code. */
export function remembered<Key, Answer>(
  compute: (program: Program, key: Key) => Answer,
): (program: Program, key: Key) => Answer {
  const answersByProgram = new WeakMap<Program, Map<Key, Answer>>();
  return (program, key) => {
    const answers = answersByProgram.get(program) ?? new Map<Key, Answer>();
    if (answers.size === 0) answersByProgram.set(program, answers);
    if (!answers.has(key)) answers.set(key, compute(program, key));
    return answers.get(key) as Answer;
  };
}

/** The same for what follows from the program alone. */
export function perProgram<Answer>(compute: (program: Program) => Answer): (program: Program) => Answer {
  const answer = remembered<undefined, Answer>(compute);
  return (program) => answer(program, undefined);
}
