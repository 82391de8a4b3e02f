#include "model/file_progress.h"

void file_progress_forget_places(struct file_progress *files)
{
    place_vec_clear(&files->places);
    files->samples = 0;
}

void file_progress_clear(struct file_progress *files)
{
    file_progress_forget_places(files);
    free(files->paths);
    free(files->fault);
}
