select(.method == "POST" and (.status >= 500 or .millis > 900)) | .seconds = .millis / 1000
