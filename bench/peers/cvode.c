// One problem under CVODE's BDF, with its exact Jacobian. typed.py defines SIZE, BAND (0 for a dense
// matrix), RATES and SLOPES.
#include <cvode/cvode.h>
#include <math.h>
#include <nvector/nvector_serial.h>
#include <sunlinsol/sunlinsol_band.h>
#include <sunlinsol/sunlinsol_dense.h>

#if BAND
#define ENTRY(i, j) SM_ELEMENT_B(matrix, i, j)
#else
#define ENTRY(i, j) SM_ELEMENT_D(matrix, i, j)
#endif

static int rates(double t, N_Vector state, N_Vector result, void *unused) {
  const double *y = NV_DATA_S(state);
  double *out = NV_DATA_S(result);
  RATES
  return 0;
}

static int slopes(double t, N_Vector state, N_Vector rate, SUNMatrix matrix, void *unused, N_Vector work1,
                  N_Vector work2, N_Vector work3) {
  const double *y = NV_DATA_S(state);
  SLOPES
  return 0;
}

int integrate(double *y, double duration, double rtol, double atol) {
  SUNContext context;
  SUNContext_Create(0, &context);
  N_Vector state = N_VMake_Serial(SIZE, y, context);
  SUNMatrix matrix = BAND ? SUNBandMatrix(SIZE, BAND, BAND, context) : SUNDenseMatrix(SIZE, SIZE, context);
  SUNLinearSolver factors = (BAND ? SUNLinSol_Band : SUNLinSol_Dense)(state, matrix, context);
  void *cvode = CVodeCreate(CV_BDF, context);
  CVodeInit(cvode, rates, 0, state);
  CVodeSetLinearSolver(cvode, factors, matrix);
  CVodeSetJacFn(cvode, slopes);
  CVodeSStolerances(cvode, rtol, atol);
  CVodeSetMaxNumSteps(cvode, -1);
  CVodeSetStopTime(cvode, duration);
  double reached;
  int status = CVode(cvode, duration, state, &reached, CV_NORMAL);
  CVodeFree(&cvode);
  SUNLinSolFree(factors);
  SUNMatDestroy(matrix);
  N_VDestroy(state);
  SUNContext_Free(&context);
  return status;
}
