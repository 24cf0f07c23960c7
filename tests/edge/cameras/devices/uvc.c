/* Preloaded, this answers V4L2's ioctls for any regular file, so that OpenCV's own V4L2 backend runs with no camera.
   The file holds one JPEG at the start of each buffer's place. Deleting the file unplugs the camera. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <linux/videodev2.h>
#include <stdarg.h>
#include <sys/stat.h>
#include <time.h>

enum { BUFFERS = 4, BYTES = 1 << 16 };
static __thread int controls[256], sequence; /* a camera has a thread of its own */

static int refuse(int why) { errno = why; return -1; }

static void expose(struct v4l2_buffer *buffer) {
    const long period = 1000000000 / FPS;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    nanosleep(&(struct timespec){0, period - now.tv_nsec % period}, 0);
    buffer->timestamp = (struct timeval){now.tv_sec, now.tv_nsec / period * period / 1000};
    buffer->index = (buffer->sequence = sequence++) % BUFFERS;
    buffer->bytesused = buffer->length = BYTES;
}

int ioctl(int descriptor, unsigned long request, ...) {
    va_list rest;
    va_start(rest, request);
    void *data = va_arg(rest, void *);
    va_end(rest);
    struct stat file;
    if (_IOC_TYPE(request) != 'V' || fstat(descriptor, &file) || !S_ISREG(file.st_mode))
        return ((int (*)(int, unsigned long, ...))dlsym(RTLD_NEXT, "ioctl"))(descriptor, request, data);
    if (!file.st_nlink) return refuse(ENODEV);
    struct v4l2_control *control = data;
    struct v4l2_buffer *buffer = data;
    switch ((unsigned)request) {
    case VIDIOC_QUERYCAP:
        ((struct v4l2_capability *)data)->capabilities = V4L2_CAP_VIDEO_CAPTURE | V4L2_CAP_STREAMING;
        return 0;
    case VIDIOC_G_FMT: case VIDIOC_S_FMT: /* like a real camera, it answers any wish with what it has */
        ((struct v4l2_format *)data)->fmt.pix = (struct v4l2_pix_format){WIDTH, HEIGHT, V4L2_PIX_FMT_MJPEG, .sizeimage = BYTES};
        return 0;
    case VIDIOC_G_PARM: case VIDIOC_S_PARM:
        ((struct v4l2_streamparm *)data)->parm.capture.timeperframe = (struct v4l2_fract){1, FPS};
        return 0;
    case VIDIOC_REQBUFS: {
        struct v4l2_requestbuffers *wanted = data;
        wanted->count = wanted->count ? BUFFERS : 0;
        return 0;
    }
    case VIDIOC_QUERYBUF: buffer->length = BYTES; buffer->m.offset = buffer->index * BYTES; return 0;
    case VIDIOC_DQBUF: expose(buffer); return 0;
    case VIDIOC_QUERYCTRL: ((struct v4l2_queryctrl *)data)->maximum = 10000; return 0;
    case VIDIOC_S_CTRL: controls[control->id % 256] = control->value; return 0;
    case VIDIOC_G_CTRL: control->value = controls[control->id % 256]; return 0;
    case VIDIOC_QBUF: case VIDIOC_STREAMON: case VIDIOC_STREAMOFF: case VIDIOC_G_INPUT: return 0;
    }
    return refuse(EINVAL);
}
