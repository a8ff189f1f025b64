/* cenn._native. Its functions are declared in _native.pyi, and documented by their callers. */
#include "tools/python/native/arrays.h"

/* Collects name_at(0), name_at(1) and so on, until that returns NULL. */
static PyObject *list_of(const char *(*name_at)(size_t))
{
    PyObject *list = PyList_New(0);
    for (size_t i = 0; list && name_at(i); i++) {
        PyObject *name = PyUnicode_FromString(name_at(i));
        if (!name || PyList_Append(list, name) != 0)
            Py_CLEAR(list);
        Py_XDECREF(name);
    }
    return list;
}

static PyObject *select_isa(PyObject *Py_UNUSED(module), PyObject *arguments, PyObject *keywords)
{
    const char *name;
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "z:select_isa", (char *[]){"name", NULL},
                                     &name))
        return NULL;
    return none_if(deliver(&(Call){0}, cenn_isa_select(name)));
}

/* Defines a function in the form that CPython calls. */
#define METHOD(name, result)                                                         \
    static PyObject *method_##name(PyObject *Py_UNUSED(module), PyObject *arguments) \
    {                                                                                \
        (void)arguments;                                                             \
        return result;                                                               \
    }
#define NATIVE_METHOD(name) METHOD(name, make_call(py_##name, arguments))
#define NATIVE_ENTRY(name) {#name, method_##name, METH_VARARGS, NULL},

METHOD(isa, PyUnicode_FromString(cenn_isa()))
METHOD(isas, list_of(cenn_isa_available))
METHOD(fixed_isa, PyUnicode_FromString(cenn_fixed_isa()))
METHOD(version, PyUnicode_FromString(cenn_version()))
METHOD(template_names, list_of(cenn_template_builtin))
METHOD(default_threads, PyLong_FromLong(cenn_default_threads()))
NATIVE_FUNCTIONS(NATIVE_METHOD)

static PyMethodDef methods[] = {
    {"isa", method_isa, METH_NOARGS,
     "isa()\n--\n\nThe name of the kernel variant in use, such as 'avx2'."},
    {"isas", method_isas, METH_NOARGS,
     "isas()\n--\n\nThe variants that this CPU can run, slowest first."},
    {"select_isa", (PyCFunction)(void (*)(void))select_isa, METH_VARARGS | METH_KEYWORDS,
     "select_isa(name)\n--\n\n"
     "Chooses the variant for the whole process; None chooses the fastest."},
    {"fixed_isa", method_fixed_isa, METH_NOARGS,
     "fixed_isa()\n--\n\nThe instructions that fixed_layer uses, such as 'avx512-vnni'."},
    {"version", method_version, METH_NOARGS,
     "version()\n--\n\nThe version, as 'MAJOR.MINOR.PATCH'."},
    {"template_names", method_template_names, METH_NOARGS, NULL},
    {"default_threads", method_default_threads, METH_NOARGS, NULL},
    NATIVE_FUNCTIONS(NATIVE_ENTRY){0},
};

PyMODINIT_FUNC PyInit__native(void);

PyMODINIT_FUNC PyInit__native(void)
{
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "cenn._native", .m_size = -1,
                                     .m_methods = methods};
    PyObject *diverged_error = prepare_arrays() ? prepare_calls() : NULL;
    PyObject *module = diverged_error ? PyModule_Create(&definition) : NULL;
    if (module && PyModule_AddObjectRef(module, "DivergedError", diverged_error) != 0)
        Py_CLEAR(module);
    return module;
}
