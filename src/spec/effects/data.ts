const words = (text: string): ReadonlySet<string> => new Set(text.trim().split(/\s+/));

// The methods of strings, lists, maps and models, in JavaScript and Python. They say nothing of a library's object.

/** These read, and fail for no content. */
export const READING_METHODS = words(`
  at capitalize casefold concat copy count endsWith endswith entries every filter find findIndex flat flatMap forEach get
  has hasOwnProperty includes indexOf isdigit items join keys lower lstrip map model_dump model_dump_json
  model_json_schema padEnd padStart partition removeprefix removesuffix replace replaceAll rstrip slice some split
  splitlines startsWith startswith strip substr substring title toLowerCase toString toUpperCase trim upper values`);

/** These read, and may fail. */
export const CHECKING_METHODS = words("decode encode format index model_validate");

/** These change their object. */
export const WRITING_METHODS = words(`
  add append appendleft clear delete discard extend insert pop popitem popleft push put remove reverse set setdefault
  shift sort splice unshift update`);
