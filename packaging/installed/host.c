/* Python as a Windows program with our icon and manifest. With STARTS_SHIFTMATE it goes straight into Shiftmate. */
#include <stdlib.h>
#include <string.h>

__declspec(dllimport) int Py_Main(int count, wchar_t **arguments);

int wmain(int count, wchar_t **arguments) {
#ifdef STARTS_SHIFTMATE
    wchar_t *first[] = {arguments[0], L"-I", L"-X", L"utf8", L"-m", L"shiftmate_launch"};
    int added = sizeof first / sizeof *first - 1;
    wchar_t **all = calloc(count + added + 1, sizeof *all);
    if (!all) return EXIT_FAILURE;
    memcpy(all, first, sizeof first);
    memcpy(all + 1 + added, arguments + 1, (count - 1) * sizeof *all);
    return Py_Main(count + added, all);
#else
    return Py_Main(count, arguments);
#endif
}
