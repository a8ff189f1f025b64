#include "tools/formats/image/magick.h"

#include <dlfcn.h>
#include <magick/api.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "tools/formats/error.h"
#include "tools/formats/output.h"

enum {
    MAX_PNG_SIDE = 1000000 /* libpng's own, which is lifted only for reading */
};

/*
 * The library is loaded on first use. It brings some forty others, whose start takes six times the
 * instructions of the command's own, and among them OpenMP, which may pin the process to one core.
 */
// clang-format off
#define CALLS(X) \
    X(AcquireImagePixels) X(BlobToImage) X(CloneImageInfo) X(DestroyExceptionInfo) \
    X(DestroyImageInfo) X(DestroyImageList) X(GetExceptionInfo) X(ImageToBlob) \
    X(InitializeMagickEx) X(MagickFree) X(PingBlob) X(TransformColorspace)
// clang-format on
#define DECLARE(name) __typeof__(name) *name; /* NOLINT(bugprone-macro-parentheses) */
#define FIND(name) (*(void **)&gm.name = dlsym(library, #name))
#define REQUIRE(name) is_whole &= FIND(name) != NULL;

static struct {
    CALLS(DECLARE)
    /* If it has OpenMP, whose threads hang after a fork, and whose settings are the host's. */
    int (*omp_get_max_threads)(void);
    void (*omp_set_num_threads)(int threads);
    bool is_loaded;
} gm;

typedef struct {
    const char *path;
    ImageInfo *info;
    ExceptionInfo exception;
    Image *image;
    void *blob;
    int host_threads;
} Session;

/* Returns the number before. */
static int swap_threads(int threads)
{
    if (!gm.omp_get_max_threads || !gm.omp_set_num_threads)
        return 1;
    const int before = gm.omp_get_max_threads();
    gm.omp_set_num_threads(threads);
    return before;
}

static void load(void)
{
    void *library = dlopen("libGraphicsMagick-Q16.so.3", RTLD_LAZY); /* as Debian names it */
    if (!library && !(library = dlopen("libGraphicsMagick.so.3", RTLD_LAZY)) &&
        !(library = dlopen("libGraphicsMagick.3.dylib", RTLD_LAZY)))
        return;
    bool is_whole = true;
    CALLS(REQUIRE)
    FIND(omp_get_max_threads);
    FIND(omp_set_num_threads);
    const int threads = swap_threads(1);
    gm.is_loaded = is_whole && gm.InitializeMagickEx(NULL, MAGICK_OPT_NO_SIGNAL_HANDER, NULL);
    swap_threads(threads);
}

static void release(void *resource)
{
    Session *s = resource;
    gm.MagickFree(s->blob);
    gm.DestroyImageList(s->image);
    gm.DestroyImageInfo(s->info);
    gm.DestroyExceptionInfo(&s->exception);
    swap_threads(s->host_threads);
}

static void open_session(Session *s, const char *path, const char *format)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    if (!gm.is_loaded)
        fail("%s: this format needs GraphicsMagick, whose library could not be loaded", path);
    *s = (Session){path, .host_threads = swap_threads(1)};
    gm.GetExceptionInfo(&s->exception);
    s->info = gm.CloneImageInfo(NULL);
    (void)snprintf(s->info->magick, MaxTextExtent, "%s", format);
    (void)snprintf(s->info->filename, MaxTextExtent, "%s:", format);
    guard(s, release);
}

static void close_session(Session *s)
{
    unguard(s);
    release(s);
}

/* libjpeg makes up what it cannot decode, and only warns. Other warnings are about unused parts. */
static bool is_jpeg_warning(const Session *s)
{
    return s->exception.severity == CorruptImageWarning && s->exception.reason &&
           strcmp(s->info->magick, "JPEG") == 0;
}

static void check(const Session *s, const void *result)
{
    const ExceptionType severity = s->exception.severity;
    const char *reason = s->exception.reason ? s->exception.reason : "no reason is known";
    const bool patched = is_jpeg_warning(s) && strstr(reason, "remature end");
    if (severity == ResourceLimitError)
        fail("%s: past the limit of the picture library: %s", s->path, reason);
    if (!result || severity >= ErrorException || patched)
        fail("%s: damaged or cut short: %s", s->path, reason);
}

/* EXIF counts the eight ways in which rows may be stored. */
static void paint(Session *s, Raster *raster)
{
    Image *image = s->image;
    const OrientationType way = image->orientation;
    const bool swapped = way >= LeftTopOrientation;
    const bool upward = way == BottomRightOrientation || way == BottomLeftOrientation ||
                        way == RightBottomOrientation || way == LeftBottomOrientation;
    const bool leftward = way == TopRightOrientation || way == BottomRightOrientation ||
                          way == RightTopOrientation || way == RightBottomOrientation;
    const size_t rows = swapped ? image->columns : image->rows,
                 cols = swapped ? image->rows : image->columns;
    raster_start(raster, rows, cols);
    for (size_t y = 0; y < image->rows; y++) {
        const PixelPacket *p =
            gm.AcquireImagePixels(image, 0, (long)y, image->columns, 1, &s->exception);
        check(s, p);
        for (size_t x = 0; x < image->columns; x++, p++) {
            const size_t i = swapped ? x : y, j = swapped ? y : x;
            const unsigned alpha = MaxRGB - (image->matte ? p->opacity : 0);
            raster_paint(raster, upward ? rows - 1 - i : i, leftward ? cols - 1 - j : j,
                         (unsigned[]){p->red, p->green, p->blue, alpha}, MaxRGB);
        }
    }
}

void magick_decode(const char *format, const unsigned char *bytes, size_t size, Raster *raster)
{
    Session s;
    open_session(&s, raster->path, format);
    s.info->subrange = 2;
    s.image = gm.PingBlob(s.info, bytes, size, &s.exception);
    check(&s, s.image);
    check_image_size(s.path, s.image->rows, s.image->columns);
    if (s.image->next)
        warn("%s: only its first page was read", s.path);
    gm.DestroyImageList(s.image);
    s.info->subrange = 1;
    s.image = gm.BlobToImage(s.info, bytes, size, &s.exception);
    check(&s, s.image);
    if (!IsRGBCompatibleColorspace(s.image->colorspace) &&
        !gm.TransformColorspace(s.image, RGBColorspace))
        check(&s, NULL);
    if (is_jpeg_warning(&s))
        warn("%s: may be damaged: %s", s.path, s.exception.reason);
    paint(&s, raster);
    close_session(&s);
}

void magick_write(const char *format, const unsigned char *pgm, size_t size, int depth,
                  const char *path)
{
    Session s;
    open_session(&s, path, "PGM");
    s.image = gm.BlobToImage(s.info, pgm, size, &s.exception);
    check(&s, s.image);
    if (strcmp(format, "PNG") == 0 &&
        (s.image->rows > MAX_PNG_SIDE || s.image->columns > MAX_PNG_SIDE))
        fail("%s: past the limit of %d pixels a side for a PNG to write", path, MAX_PNG_SIDE);
    (void)snprintf(s.info->magick, MaxTextExtent, "%s", format);
    (void)snprintf(s.image->magick, MaxTextExtent, "%s", format);
    (void)snprintf(s.info->filename, MaxTextExtent, "%s:", format);
    (void)snprintf(s.image->filename, MaxTextExtent, "%s:", format);
    s.info->depth = s.image->depth = (unsigned)depth;
    s.info->type = GrayscaleType;
    s.blob = gm.ImageToBlob(s.info, s.image, &size, &s.exception);
    if (!s.blob)
        fail("%s: cannot write: %s", path,
             s.exception.reason ? s.exception.reason : "out of memory");
    output_write(path, s.blob, size);
    close_session(&s);
}
