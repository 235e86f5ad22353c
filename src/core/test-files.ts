const TEST_FOLDER = /(^|\/)(tests?|__tests__|__mocks__|e2e)\//;
const TEST_NAME = /(\.(test|spec)\.[cm]?[jt]sx?|(^|\/)(test_[^/]*|[^/]*_test|conftest)\.py|_test\.go)$/;

/** Tests are rewritten with the code, but hold no entry point and do not fail the gate. */
export function isTestFile(path: string, packageRoot: string): boolean {
  const inPackage = packageRoot && path.startsWith(`${packageRoot}/`) ? path.slice(packageRoot.length + 1) : path;
  return TEST_FOLDER.test(inPackage) || TEST_NAME.test(inPackage);
}
