/* cenn._native. Its functions are declared in _native.pyi, and documented by their callers. */
#include "tools/python/native/arrays.h"

static PyObject *isa(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(arguments))
{
    return PyUnicode_FromString(cenn_isa());
}

static PyObject *isas(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(arguments))
{
    PyObject *list = PyList_New(0);
    for (size_t i = 0; list && cenn_isa_available(i); i++) {
        PyObject *name = PyUnicode_FromString(cenn_isa_available(i));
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
    Call call;
    begin_call(&call);
    return deliver(&call, cenn_isa_select(name)) ? Py_NewRef(Py_None) : NULL;
}

static PyObject *version(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(arguments))
{
    return PyUnicode_FromString(cenn_version());
}

static PyMethodDef machine_methods[] = {
    {"isa", isa, METH_NOARGS, "isa()\n--\n\nThe kernel variant in use."},
    {"isas", isas, METH_NOARGS, "isas()\n--\n\nThe variants that this CPU can run, slowest first."},
    {"select_isa", (PyCFunction)(void (*)(void))select_isa, METH_VARARGS | METH_KEYWORDS,
     "select_isa(name)\n--\n\n"
     "Chooses the variant for the whole process; None chooses the fastest."},
    {"version", version, METH_NOARGS, "version()\n--\n\nMAJOR.MINOR.PATCH."},
    {0},
};

PyMODINIT_FUNC PyInit__native(void);

PyMODINIT_FUNC PyInit__native(void)
{
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "cenn._native", .m_size = -1};
    PyMethodDef *const tables[] = {
        machine_methods, kernel_methods, network_methods,  dynamics_methods, committee_methods,
        file_methods,    model_methods,  learning_methods, settle_methods,   fixed_methods};
    PyObject *diverged_error = prepare_arrays() ? prepare_calls() : NULL;
    PyObject *module = diverged_error ? PyModule_Create(&definition) : NULL;
    if (module && PyModule_AddObjectRef(module, "DivergedError", diverged_error) != 0)
        Py_CLEAR(module);
    for (size_t t = 0; module && t < sizeof tables / sizeof(PyMethodDef *); t++)
        if (PyModule_AddFunctions(module, tables[t]) != 0)
            Py_CLEAR(module);
    return module;
}
