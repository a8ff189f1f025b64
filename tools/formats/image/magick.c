#include "tools/formats/image/magick.h"

#include <dlfcn.h>
#include <magick/api.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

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
    Messages *messages;
    ImageInfo *info;
    ExceptionInfo exception;
    Image *image;
    void *blob;
    int host_threads;
} Work;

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

static void end_work(Work *w)
{
    gm.MagickFree(w->blob);
    gm.DestroyImageList(w->image);
    gm.DestroyImageInfo(w->info);
    gm.DestroyExceptionInfo(&w->exception);
    swap_threads(w->host_threads);
}

static bool start_work(Work *w, const char *path, const char *format, Messages *messages)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    if (!gm.is_loaded)
        return refuse(messages,
                      "%s: this format needs GraphicsMagick, whose library could not be loaded",
                      path);
    *w = (Work){path, messages, .host_threads = swap_threads(1)};
    gm.GetExceptionInfo(&w->exception);
    w->info = gm.CloneImageInfo(NULL);
    (void)snprintf(w->info->magick, MaxTextExtent, "%s", format);
    (void)snprintf(w->info->filename, MaxTextExtent, "%s:", format);
    return true;
}

/* libjpeg makes up what it cannot decode, and only warns. Other warnings are about unused parts. */
static bool is_jpeg_warning(const Work *w)
{
    return w->exception.severity == CorruptImageWarning && w->exception.reason &&
           strcmp(w->info->magick, "JPEG") == 0;
}

static bool check(const Work *w, const void *result)
{
    const ExceptionType severity = w->exception.severity;
    const char *reason = w->exception.reason ? w->exception.reason : "no reason is known";
    const bool patched = is_jpeg_warning(w) && strstr(reason, "remature end");
    if (severity == ResourceLimitError)
        return refuse(w->messages, "%s: past the limit of the picture library: %s", w->path,
                      reason);
    if (!result || severity >= ErrorException || patched)
        refuse(w->messages, "%s: damaged or cut short: %s", w->path, reason);
    return result && !has_failed(w->messages);
}

/* EXIF counts the eight ways in which rows may be stored. */
static void paint(Work *w, Raster *raster)
{
    Image *image = w->image;
    const OrientationType way = image->orientation;
    const bool swapped = way >= LeftTopOrientation;
    const bool upward = way == BottomRightOrientation || way == BottomLeftOrientation ||
                        way == RightBottomOrientation || way == LeftBottomOrientation;
    const bool leftward = way == TopRightOrientation || way == BottomRightOrientation ||
                          way == RightTopOrientation || way == RightBottomOrientation;
    const size_t rows = swapped ? image->columns : image->rows,
                 cols = swapped ? image->rows : image->columns;
    if (!raster_start(raster, rows, cols))
        return;
    for (size_t y = 0; y < image->rows; y++) {
        const PixelPacket *p =
            gm.AcquireImagePixels(image, 0, (long)y, image->columns, 1, &w->exception);
        if (!check(w, p))
            return;
        for (size_t x = 0; x < image->columns; x++, p++) {
            const size_t i = swapped ? x : y, j = swapped ? y : x;
            const unsigned alpha = MaxRGB - (image->matte ? p->opacity : 0);
            raster_paint(raster, upward ? rows - 1 - i : i, leftward ? cols - 1 - j : j,
                         (unsigned[]){p->red, p->green, p->blue, alpha}, MaxRGB);
        }
    }
}

/* The size is checked before any pixel is decoded. */
static bool decode(Work *w, const unsigned char *bytes, size_t size)
{
    w->info->subrange = 2;
    w->image = gm.PingBlob(w->info, bytes, size, &w->exception);
    if (!check(w, w->image) ||
        !check_image_size(w->path, w->image->rows, w->image->columns, w->messages))
        return false;
    if (w->image->next)
        caution(w->messages, "%s: only its first page was read", w->path);
    gm.DestroyImageList(w->image);
    w->info->subrange = 1;
    w->image = gm.BlobToImage(w->info, bytes, size, &w->exception);
    if (!check(w, w->image))
        return false;
    if (!IsRGBCompatibleColorspace(w->image->colorspace) &&
        !gm.TransformColorspace(w->image, RGBColorspace))
        return check(w, NULL);
    if (is_jpeg_warning(w))
        caution(w->messages, "%s: may be damaged: %s", w->path, w->exception.reason);
    return true;
}

void magick_decode(const char *format, const unsigned char *bytes, size_t size, Raster *raster)
{
    Work w;
    if (!start_work(&w, raster->path, format, raster->messages))
        return;
    if (decode(&w, bytes, size))
        paint(&w, raster);
    end_work(&w);
}

static bool encode(Work *w, const char *format, int depth, size_t *size)
{
    if (strcmp(format, "PNG") == 0 &&
        (w->image->rows > MAX_PNG_SIDE || w->image->columns > MAX_PNG_SIDE))
        return refuse(w->messages, "%s: past the limit of %d pixels a side for a PNG to write",
                      w->path, MAX_PNG_SIDE);
    (void)snprintf(w->info->magick, MaxTextExtent, "%s", format);
    (void)snprintf(w->image->magick, MaxTextExtent, "%s", format);
    (void)snprintf(w->info->filename, MaxTextExtent, "%s:", format);
    (void)snprintf(w->image->filename, MaxTextExtent, "%s:", format);
    w->info->depth = w->image->depth = (unsigned)depth;
    w->info->type = GrayscaleType;
    w->blob = gm.ImageToBlob(w->info, w->image, size, &w->exception);
    return w->blob || refuse(w->messages, "%s: cannot write: %s", w->path,
                             w->exception.reason ? w->exception.reason : "out of memory");
}

void magick_write(const char *format, const unsigned char *pgm, size_t size, int depth,
                  const char *path, Messages *messages)
{
    Work w;
    if (!start_work(&w, path, "PGM", messages))
        return;
    w.image = gm.BlobToImage(w.info, pgm, size, &w.exception);
    if (check(&w, w.image) && encode(&w, format, depth, &size))
        output_write(path, w.blob, size, messages);
    end_work(&w);
}
