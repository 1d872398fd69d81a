"""Reading photos, videos and folders of frames, one frame at a time."""
